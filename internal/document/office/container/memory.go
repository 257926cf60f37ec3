package container

// MaxStructureSize is the limit in bytes on the estimated memory of the paragraphs, table cells and definitions of one extraction.
// The limit on text does not bound it, because an empty cell has 3 bytes of text and takes 40 bytes of memory.
const MaxStructureSize = 128 << 20

// The estimated sizes in bytes of the objects that count towards MaxStructureSize.
const (
	// ObjectSize is that of a paragraph, a table cell or a table row.
	ObjectSize     = 48
	entrySize      = 96
	definitionSize = 512
)

// ReserveMemory counts size bytes towards [MaxStructureSize], and reports whether the extraction can continue.
// A negative size releases memory.
func (a *Archive) ReserveMemory(size int) bool {
	a.structureSize += size
	if a.structureSize > MaxStructureSize && a.err == nil {
		a.FailLimit("its paragraphs, table cells, styles and other objects need over " + formatSize(MaxStructureSize) + " of memory")
	}
	return a.err == nil
}

// ReserveEntry counts one small object, such as a relationship, towards the limits on text and memory.
func (a *Archive) ReserveEntry() bool { return a.ReserveText(16) && a.ReserveMemory(entrySize) }

// ReserveDefinition is like [Archive.ReserveEntry] for a large object, such as a style, a sheet or a shape.
func (a *Archive) ReserveDefinition() bool {
	return a.ReserveText(16) && a.ReserveMemory(definitionSize)
}
