version: "2"
run:
  relative-path-mode: gomod
  build-tags: [real]
  allow-serial-runners: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, modernize, nilerr, nolintlint, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      # A bufio.Writer keeps its first error for Flush.
      exclude-functions: [(*bufio.Writer).Write, (*bufio.Writer).WriteByte, (*bufio.Writer).WriteRune, (*bufio.Writer).WriteString]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/gtwy-gate/gtwy-gate]
