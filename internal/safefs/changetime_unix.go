//go:build unix

package safefs

// completeChangeTime does nothing, because [GetVersion] has read the ctime.
func (*FileVersion) completeChangeTime(string) {}
