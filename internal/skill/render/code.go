package render

// IsCode reports whether offset is inside a code span, a code block or an injected command. It returns false if the body cannot
// be parsed.
func (l Layout) IsCode(offset int) bool {
	regions, _ := l.getRegions()
	return regions.findRegion(offset).kind != prose
}
