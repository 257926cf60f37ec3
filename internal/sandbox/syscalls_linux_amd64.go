package sandbox

import "golang.org/x/sys/unix"

const auditArchitecture = unix.AUDIT_ARCH_X86_64

// These system calls exist on newer architectures only in their "at" forms.
var (
	legacyOpenSyscalls   = []uint32{unix.SYS_OPEN}
	legacyChmodSyscalls  = []uint32{unix.SYS_CHMOD}
	legacyChownSyscalls  = []uint32{unix.SYS_CHOWN, unix.SYS_LCHOWN}
	legacyLinkSyscalls   = []uint32{unix.SYS_LINK}
	legacyUnlinkSyscalls = []uint32{unix.SYS_UNLINK}
	legacyUtimeSyscalls  = []uint32{unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT}
)
