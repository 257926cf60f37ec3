package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// runShell runs "bash [OPTION...] [-c COMMAND [NAME] | FILE] [ARGUMENT...]".
func runShell(args []string) error {
	var options []string
	hasCommand := false
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0]
		args = args[1:]
		switch {
		case strings.HasPrefix(option, "--"):
		case strings.HasSuffix(option, "o") && len(args) > 0:
			options, args = append(options, option, args[0]), args[1:]
		default:
			hasCommand = hasCommand || strings.Contains(option, "c")
			if option = strings.ReplaceAll(option, "c", ""); option != "-" {
				options = append(options, option)
			}
		}
	}

	var source io.Reader = os.Stdin
	if len(args) > 0 && hasCommand {
		source, args = strings.NewReader(args[0]), args[1:]
	} else if len(args) > 0 {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		source = file
	}
	name := "bash"
	if len(args) > 0 {
		name, args = args[0], args[1:]
	}
	script, err := syntax.NewParser().Parse(source, name)
	if err != nil {
		fmt.Fprintln(os.Stderr, "syntax error:", err)
		return interp.ExitStatus(2)
	}

	// The launcher in Git's bin directory also adds usr/bin to PATH.
	executable, _ := os.Executable()
	gitDir := strings.TrimSuffix(filepath.Dir(filepath.Dir(executable)), `\usr`)
	_ = os.Setenv("PATH", filepath.Join(gitDir, "usr", "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	runner, err := interp.New(interp.StdIO(os.Stdin, os.Stdout, os.Stderr), interp.ExecHandlers(wrapExecHandler), interp.CallHandler(replacePwd),
		interp.Params(slices.Concat(options, []string{"--"}, args)...))
	if err != nil {
		return err
	}
	return runner.Run(context.Background(), script)
}

// replacePwd makes each form of pwd print forward slashes, like pwd -W in Git Bash.
func replacePwd(ctx context.Context, args []string) ([]string, error) {
	if args[0] == "pwd" {
		return []string{"echo", filepath.ToSlash(interp.HandlerCtx(ctx).Dir)}, nil
	}
	return args, nil
}

// wrapExecHandler adds two behaviors of Git Bash to next: the message for a missing program, and support for a "#!" line.
func wrapExecHandler(next interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		state := interp.HandlerCtx(ctx)
		dirs := filepath.SplitList(state.Env.Get("PATH").String())
		if filepath.IsAbs(args[0]) {
			dirs = []string{""}
		} else if strings.ContainsAny(args[0], `/\`) {
			dirs = []string{state.Dir}
		}
		for _, dir := range dirs {
			path := filepath.Join(dir, args[0])
			if _, err := os.Stat(path + ".exe"); err == nil {
				return next(ctx, append([]string{path + ".exe"}, args[1:]...))
			}
			interpreter, err := readInterpreter(path)
			if errors.Is(err, os.ErrNotExist) {
				continue
			}
			if len(interpreter) > 0 {
				args = slices.Concat(interpreter, []string{path}, args[1:])
			}
			return next(ctx, args)
		}
		fmt.Fprintf(state.Stderr, "bash: line %d: %s: command not found\n", state.Pos.Line(), args[0])
		return interp.ExitStatus(127)
	}
}

// readInterpreter returns the program name and the options in the "#!" line of the file at path, or nil if it has none.
func readInterpreter(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 256))
	line, _, _ := strings.Cut(string(start), "\n")
	line, ok := strings.CutPrefix(line, "#!")
	words := strings.Fields(strings.TrimPrefix(line, "/usr/bin/env "))
	if !ok || len(words) == 0 {
		return nil, err
	}
	words[0] = filepath.Base(words[0])
	return words, nil
}
