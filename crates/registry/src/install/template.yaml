# yaml-language-server: $schema=folder.schema.json
name: NAME
description: A new tool

files:
  # Agents see each endpoint as a tool of its own. Edits take effect at the next call.
  - name: greet
    type: write_invoke # or read_invoke, if it takes no input
    description: Greet someone
    input: {type: string, description: A name, min_length: 1}
    # A shell command, started in this folder. Its input is in $INPUT and on stdin, and what it
    # prints is the result. It can read the project, $MCP_CLI_ROOT, and write $MCP_CLI_STATE.
    handler: |
      echo "Hello, $INPUT!"

# Anything more must be declared:
#
# env:
#   - {name: API_TOKEN, description: Your token, required: true}
# sandbox:
#   hosts: [api.example.org]
#   fs:
#     read: [~/notes]
#     write: [$MCP_CLI_ROOT]
