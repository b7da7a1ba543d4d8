name: Teamlore
description: Lists the memories that a pull request outdates, and tells Teamlore of each push to the main branch.
inputs:
  url:
    description: The address of your Teamlore.
    required: true
  key:
    description: A key, from a secret. Syncing takes a member's read-write key.
    required: true
  command:
    description: check or sync. By default it is check in a pull request or a merge queue, and otherwise sync.
    default: ""
  fail:
    description: Whether check fails when the change outdates a memory.
    default: "false"
  notes:
    description: Whether sync also imports the main branch's notes.
    default: "false"
  path:
    description: The checkout.
    default: .
runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ inputs.path }}
      env:
        LORE_URL: ${{ inputs.url }}
        LORE_KEY: ${{ inputs.key }}
        COMMAND: ${{ inputs.command }}
        FAIL: ${{ inputs.fail }}
        NOTES: ${{ inputs.notes }}
      run: |
        case "$GITHUB_EVENT_NAME" in
          pull_request* | merge_group) usual=check ;;
          *) usual=sync ;;
        esac
        if [ -z "$LORE_KEY" ] && [ "$usual" = check ]; then
          echo "::notice::Teamlore was not asked: there is no key. A pull request from a fork gets no secrets."
          exit 0
        fi
        arguments=("${COMMAND:-$usual}")
        case "${arguments[0]}" in
          check) if [ "$FAIL" = true ]; then arguments+=(--fail); fi ;;
          sync) if [ "$NOTES" = true ]; then arguments+=(--notes); fi ;;
          *) echo "::error::command must be check or sync."; exit 1 ;;
        esac
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --no-tags --unshallow origin "+refs/heads/*:refs/remotes/origin/*" "$(git rev-parse HEAD)" ||
            echo "::warning::The history could not be fetched. Give actions/checkout fetch-depth: 0."
        fi
        curl --fail --silent --show-error --retry 3 --output "$RUNNER_TEMP/lore" "${LORE_URL%/}/client/lore"
        "$(command -v python3 || command -v python)" -I "$RUNNER_TEMP/lore" "${arguments[@]}"
