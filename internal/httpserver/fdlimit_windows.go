package httpserver

import "math"

// getDescriptorLimit returns math.MaxInt32, because Windows does not limit the number of open files of a process.
func getDescriptorLimit() int { return math.MaxInt32 }
