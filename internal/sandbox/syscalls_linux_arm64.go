package sandbox

import "golang.org/x/sys/unix"

const auditArchitecture = unix.AUDIT_ARCH_AARCH64

var legacyOpenSyscalls, legacyChmodSyscalls, legacyChownSyscalls, legacyLinkSyscalls, legacyUnlinkSyscalls, legacyUtimeSyscalls []uint32
