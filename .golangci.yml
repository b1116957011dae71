version: "2"
linters:
  default: standard
  enable: [gocognit, lll]
  settings:
    gocognit:
      min-complexity: 30
    lll:
      line-length: 120
      tab-width: 1
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
