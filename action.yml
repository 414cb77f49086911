name: gtwy-gate
description: Pass a pull request only when every required AI reviewer approves that exact change unconditionally
branding:
  icon: shield
  color: blue

inputs:
  reviewers:
    description: Reviewers to add to the policy's roster, separated by commas. Needed where the target branch has no policy.
  github-token:
    description: The token that fetches the change and posts the status, checks and comments.
    default: ${{ github.token }}
  config:
    description: User configuration, as the text of a config.toml.
  signing-key:
    description: An Ed25519 private key in PEM form. It signs receipts, and the record of earlier rounds.
  advisory:
    description: With true, the status is named gtwy-gate-advisory and is never red, and the step never fails.
    default: "false"
  step:
    description: For a matrix run, which step this is. One of plan, review and decide.
  plan:
    description: For a matrix run, the plan output of the plan step.
  job:
    description: For a matrix run, the job of one entry of the plan step's parts or seats.
  slices:
    description: For a matrix run, the most jobs that share one reviewer's parts. 4 if empty.

outputs:
  decision:
    description: >-
      APPROVED_UNCONDITIONALLY, CHANGES_REQUIRED or BLOCKED_EXTERNAL after a review;
      otherwise OVERRIDDEN, NO_CHANGES, NOT_REVIEWED, NOT_ASKED, UNDER_WAY or ERROR.
  identity:
    description: The SHA-256 that identifies the reviewed change.
  receipt:
    description: The path of the receipt in the workspace.
  plan:
    description: From the plan step of a matrix run, the plan input of the later steps.
  parts:
    description: From the plan step of a matrix run, a JSON list of the jobs that review parts.
  seats:
    description: From the plan step of a matrix run, a JSON list of the jobs that conclude each reviewer's review.

runs:
  using: docker
  image: Dockerfile
  args: [action]
