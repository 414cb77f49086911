- id: gtwy-gate
  name: gtwy-gate
  description: Push only commits that every required reviewer has approved.
  entry: gtwy-gate hook check --pre-commit
  language: system
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
