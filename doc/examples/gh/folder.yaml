name: gh
description: GitHub issues, through the gh program

sandbox:
  network: true

env:
  - name: GH_TOKEN
    description: A GitHub token that can read issues
    required: true
  - name: GH_API
    description: The API's address, for GitHub Enterprise
    default: https://api.github.com

files:
  - name: issues
    type: write_invoke
    description: List a repository's open issues
    input:
      type: string
      description: OWNER/REPO
      pattern: '^[\w.-]+/[\w.-]+$'
    handler: |
      GH_NO_UPDATE_NOTIFIER=1 gh api "$GH_API/repos/$INPUT/issues" --paginate \
        --header "Authorization: Bearer $GH_TOKEN" \
        --jq '.[] | select(.pull_request | not) | "#\(.number) \(.title)"'
