package sandbox

import (
	"errors"
	"fmt"
)

// AddAdvice wraps err with a suggested fix if err is an [UnavailableError], a [SetupError] or an [UnprotectedError].
// Otherwise it returns err unchanged. optOut is a verb phrase for disabling the sandbox, or "" if the server requires the sandbox.
func AddAdvice(err error, optOut string) error {
	_, isUnavailable := errors.AsType[*UnavailableError](err)
	_, isSetupError := errors.AsType[*SetupError](err)
	_, isUnprotected := errors.AsType[*UnprotectedError](err)
	switch {
	case (isUnavailable || isSetupError) && optOut == "":
		return fmt.Errorf("%w. A shared server with scripts requires the sandbox; its operator can check the system with skillmcp doctor", err)
	case isUnavailable, isSetupError:
		return fmt.Errorf("%w. To run it with no sandbox and all of the user's rights, the user can %s", err, optOut)
	case isUnprotected:
		return fmt.Errorf("%w. The user can move that path, or start the server with an empty directory as --workspace", err)
	}
	return err
}
