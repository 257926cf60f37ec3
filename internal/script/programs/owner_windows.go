package programs

import "io/fs"

func getOwnerID(fs.FileInfo) uint32 { return 0 }
