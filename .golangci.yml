version: "2"
run:
  build-tags: [interop, dist]
linters:
  default: standard
  enable: [bodyclose, errorlint, forbidigo, gocritic, misspell, modernize, nilerr, revive, unconvert, unparam, usetesting]
  exclusions:
    rules:
      - linters: [forbidigo]
        path: _test\.go$|^cmd/|^internal/(e2e|environ|platformtest|sandbox/supervisor)/
  settings:
    forbidigo:
      forbid:
        - pattern: ^(os\.(Args|Environ|ExpandEnv|Getenv|Getwd|LookupEnv|TempDir|User\w+Dir)|filepath\.Abs|\w+\.Environ)$
          msg: only the entry point reads the process environment; use environ.Env
    misspell:
      ignore-rules: [convertr, descripton, netwrok, reveiw, reveiwer, reviewr] # the typos that "did you mean" is tested on
    errcheck:
      exclude-functions:
        # A failed write to a terminal cannot be reported, and a failed close of a file that was only read loses no data.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.ReadCloser).Close
        - (io/fs.File).Close
        - (*os.File).Close
        - (*os.Root).Close
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
