(heredoc_body) @text
((command_name (word) @use) (#not-match? @use "[./]"))
((declaration_command (word) @_flag (variable_name) @use) (#eq? @_flag "-f"))
((command name: (_) @_runner . argument: (word) @use) (#any-of? @_runner "trap" "time" "command"))
((command name: (_) @_reader argument: (word) @value) (#any-of? @_reader "read" "mapfile" "getopts"))
(word) @key
(variable_name) @value

(declaration_command "local" [(variable_name) @local (variable_assignment name: (_) @local)])
(function_definition) @scope
