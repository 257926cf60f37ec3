//go:build amd64 || arm64

package sandbox

import (
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
)

const (
	listRights = unix.LANDLOCK_ACCESS_FS_READ_DIR
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | listRights
	// fileRights is the set of rights that are valid in a rule for a non-directory.
	fileRights   = readRights&^listRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	deviceRights = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// systemFiles maps a directory to the names of the programs, libraries and startup files in it that every command may read.
// /etc, /opt, /usr/src and the process directories in /proc may contain secrets, so access is never granted to these directories as
// a whole. A name that ends in * matches by prefix.
var systemFiles = map[string]string{
	"/": "bin sbin lib lib32 lib64 nix/store gnu/store var/cache/fontconfig var/lib/texmf var/lib/ghostscript var/lib/gems " +
		"var/lib/libreoffice var/spool/libreoffice",
	"/usr":       "bin sbin games lib lib32 lib64 libexec share include",
	"/usr/local": "bin sbin games lib lib64 libexec share include",
	"/dev":       "random urandom",
	"/proc": "cpuinfo meminfo stat loadavg uptime version filesystems sys/vm/overcommit_memory sys/crypto " +
		"sys/fs/inotify sys/kernel/osrelease sys/kernel/pid_max sys/kernel/random/uuid",
	"/sys": "devices/system/cpu devices/system/node kernel/mm/transparent_hugepage",
	"/etc": "ld.so.cache ld.so.conf ld.so.conf.d ld-musl-* localtime timezone os-release debian_version " +
		"nsswitch.conf locale.alias mime.types magic papersize services protocols host.conf gai.conf " +
		"fonts perl python3* java* libreoffice chromium.d ImageMagick* ghostscript texmf matplotlibrc gitattributes " +
		"ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates pki/ca-trust pki/tls/certs pki/tls/openssl.cnf crypto-policies gnutls/config",
}

// listSystemPaths returns the absolute paths that systemFiles expands to. The paths do not have to exist.
func (r *ruleset) listSystemPaths() (paths []string) {
	for dir, names := range systemFiles {
		var children []fs.DirEntry
		if strings.Contains(names, "*") {
			children = r.listDir(dir)
		}
		for name := range strings.FieldsSeq(names) {
			prefix, isPrefix := strings.CutSuffix(name, "*")
			if !isPrefix {
				paths = append(paths, filepath.Join(dir, name))
				continue
			}
			for _, child := range children {
				if strings.HasPrefix(child.Name(), prefix) {
					paths = append(paths, filepath.Join(dir, child.Name()))
				}
			}
		}
	}
	return paths
}

func (r *ruleset) listDir(dir string) []fs.DirEntry {
	children, _, err := safefs.ListDir(dir)
	errclass.RecordTransient(&r.transientErr, err)
	return children
}

// networkFiles lists the resolver files that a command with network access may read.
var networkFiles = []string{"/etc/resolv.conf", "/etc/hosts"}

// getHandledRights returns all file system rights of the kernel's Landlock ABI, except the ioctl right.
// The seccomp filter restricts ioctl.
func (k kernelFeatures) getHandledRights() uint64 {
	highestRightByABI := [...]uint64{
		1: unix.LANDLOCK_ACCESS_FS_MAKE_SYM, 2: unix.LANDLOCK_ACCESS_FS_REFER, 3: unix.LANDLOCK_ACCESS_FS_TRUNCATE,
	}
	return highestRightByABI[min(k.landlockABI, 3)]<<1 - 1
}

func (k kernelFeatures) getWriteRights() uint64 { return k.getHandledRights() &^ deviceRights }

// ruleset is a Landlock ruleset. A path whose rule cannot be added stays denied.
type ruleset struct {
	*os.File
	kernelFeatures
	// transientErr is non-nil if a rule is missing only because of a transient error, such as EMFILE.
	transientErr error
	entries      *entryRules
	// isFromCache is true if the ruleset already contains the rules that entries describes.
	isFromCache bool
}

// entryRules describes the rules for single entries of directories that contain a hidden or read-only path.
type entryRules struct {
	count       int
	dirVersions safefs.InputVersions
	// listableDirs contains the directories that the command may list, although they have no rule. Landlock rights are recursive,
	// so without namespaces the ancestors of an unlistable directory cannot get listRights.
	listableDirs map[string]bool
}

func (k kernelFeatures) newRuleset() (ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: k.getHandledRights()}
	if k.landlockABI >= 6 {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return ruleset{}, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return ruleset{File: os.NewFile(fd, "ruleset"), kernelFeatures: k, entries: &entryRules{listableDirs: map[string]bool{}}}, nil
}

// grantAccess adds the Landlock rules for c. mountsTempDir is true if c has a private /tmp.
func (r *ruleset) grantAccess(c *Command, mountsTempDir bool) {
	tree := ruleTree{ruleset: r, hiddenPaths: map[string]bool{}, readOnlyPaths: map[string]bool{}}
	for _, path := range c.HiddenPaths {
		if !r.hasNamespaces || !c.isHiddenByMount(path, mountsTempDir) {
			tree.hiddenPaths[path] = true
		}
	}
	if !r.hasNamespaces {
		for _, path := range c.ReadOnlyPaths {
			tree.readOnlyPaths[path] = true
		}
		tree.readOnlyAncestors = collectAncestors(slices.Values(slices.Concat(c.ReadOnlyPaths, c.PinnedPaths)))
		tree.unlistableAncestors = collectAncestors(slices.Values(c.UnlistableDirs))
	}
	tree.hiddenAncestors = collectAncestors(maps.Keys(tree.hiddenPaths))
	for _, path := range append([]string{"/dev/null", "/dev/zero", "/dev/full"}, c.WritePaths...) {
		tree.grantRights(path, r.getWriteRights())
	}
	systemPaths := r.listSystemPaths()
	if c.Network {
		systemPaths = append(systemPaths, networkFiles...)
	}
	for _, path := range systemPaths {
		if tree.hiddenAncestors[path] { // Skills may be installed in /usr/local/share.
			tree.grantRights(path, readRights)
		} else {
			r.addRule(path, readRights, 0)
		}
	}
	for _, path := range slices.AppendSeq(slices.Clone(c.ReadPaths), maps.Values(c.SubstituteFiles)) {
		// The packages' files in /etc are numerous, and many are in a directory that already has a rule.
		if !strings.HasPrefix(path, "/etc/") || tree.hiddenAncestors["/etc"] || !safefs.IsWithinAnyDir(systemPaths, path) {
			tree.grantRights(path, readRights)
		}
	}
}

// ruleTree adds rules for directory trees that contain exceptions. Landlock cannot deny a path inside an allowed directory, so an
// ancestor of an exception requires one rule per entry.
type ruleTree struct {
	*ruleset
	hiddenPaths, readOnlyPaths                              map[string]bool
	hiddenAncestors, readOnlyAncestors, unlistableAncestors map[string]bool
}

// grantRights grants rights on path and its descendants, except on the hidden paths. It grants only readRights on a read-only path.
func (t *ruleTree) grantRights(path string, rights uint64) {
	if t.hiddenPaths[path] {
		return
	}
	if t.readOnlyPaths[path] {
		rights = readRights
	}
	if !t.hiddenAncestors[path] && (rights == readRights || !t.readOnlyAncestors[path]) {
		t.addRule(path, rights, unix.O_NOFOLLOW)
		return
	}
	if t.isFromCache {
		return
	}
	if t.unlistableAncestors[path] {
		t.entries.listableDirs[path] = true
	} else {
		t.addRule(path, listRights, unix.O_NOFOLLOW)
	}
	t.entries.dirVersions.RecordPath(path)
	for _, child := range t.listDir(path) {
		t.entries.count++
		t.grantRights(filepath.Join(path, child.Name()), rights)
	}
}

func collectAncestors(paths iter.Seq[string]) map[string]bool {
	ancestors := map[string]bool{}
	for path := range paths {
		for dir := filepath.Dir(path); !ancestors[dir]; dir = filepath.Dir(dir) {
			ancestors[dir] = true
		}
	}
	return ancestors
}

// addRule grants rights on path, which it opens with openFlags. If path is not a directory, it grants only fileRights.
func (r *ruleset) addRule(path string, rights uint64, openFlags int) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|openFlags, 0)
	if err != nil {
		errclass.RecordTransient(&r.transientErr, err)
		return
	}
	defer func() { _ = unix.Close(fd) }()
	for _, rights := range []uint64{rights, rights & fileRights} {
		rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
		_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
			r.Fd(), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		if errno != unix.EINVAL {
			return
		}
	}
}
