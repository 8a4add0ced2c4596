# Start api.py, beside this file, to try it.
name: users
description: A users API
network: true

env:
  - name: USERS_URL
    description: Where the API is
    default: http://127.0.0.1:8642

files:
  - name: count
    type: read_invoke
    description: Count all users
    pipe: [fetch, length]

  - name: list
    type: read_invoke
    description: List all users as id:name
    pipe: [fetch, brief]

  - name: search
    type: write_invoke
    description: Find users by part of a name
    pipe: [fetch_named, brief]

  - name: get
    type: write_invoke
    description: Show the user with an id
    pipe: [fetch_one, details]

  - name: in_city
    type: write_invoke
    description: List the users in a city
    pipe: [fetch_city, brief]

  - name: cities
    type: read_invoke
    description: Count the users in each city
    pipe: [fetch, tally]

  # Stages. No listing shows them, and only a pipe can run them.
  - name: fetch
    type: read_invoke
    hidden: true
    handler: curl -fsS "$USERS_URL/users"

  - name: fetch_one
    type: write_invoke
    hidden: true
    input: {type: string, pattern: '^\d+$'}
    handler: curl -fsS "$USERS_URL/users/$INPUT"

  - name: fetch_named
    type: write_invoke
    hidden: true
    handler: curl -fsSG "$USERS_URL/users" --data-urlencode "name=$INPUT"

  - name: fetch_city
    type: write_invoke
    hidden: true
    handler: curl -fsSG "$USERS_URL/users" --data-urlencode "city=$INPUT"

  - name: length
    type: write_invoke
    hidden: true
    input: {type: json}
    handler: jq length

  - name: brief
    type: write_invoke
    hidden: true
    input: {type: json}
    handler: jq -r '.[] | "\(.id):\(.name)"'

  - name: tally
    type: write_invoke
    hidden: true
    input: {type: json}
    handler: jq -r 'group_by(.city)[] | "\(.[0].city):\(length)"'

  - name: details
    type: write_invoke
    hidden: true
    input: {type: json}
    handler: |
      jq -r 'to_entries[] | "\(.key): \(.value)"'
