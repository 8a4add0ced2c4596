name: counter
description: A number that only goes up

files:
  - name: next
    type: read_invoke
    description: Add one, and return the new number
    # Calls that share a state file take turns, so no update is lost.
    state_file: count
    handler: |
      count=$(cat "$LIVEFOLDERS_STATE_FILE")
      echo $((${count:-0} + 1)) | tee "$LIVEFOLDERS_STATE_FILE"

  - name: current
    type: read_invoke
    description: Return the number
    state_file: count
    handler: |
      count=$(cat "$LIVEFOLDERS_STATE_FILE")
      echo "${count:-0}"
