(function_definition name: (_) @name body: (_) @body) @function
((command name: (_) @_command . argument: [(word) @name (concatenation . (word) @name)] .) @macro
 (#eq? @_command "alias")
 (#match? @name "^[^-=][^=]*="))
((command name: (_) @_command argument: [(word) @name (concatenation . (word) @name)] @macro)
 (#eq? @_command "alias")
 (#match? @name "^[^-=][^=]*="))

; An assignment before a command holds for that command alone, and defines nothing.
(declaration_command (variable_assignment name: (variable_name) @name) @variable)
(program (variable_assignment name: (variable_name) @name) @variable)
(list (variable_assignment name: (variable_name) @name) @variable)
(variable_assignments (variable_assignment name: (variable_name) @name) @variable)
(if_statement (variable_assignment name: (variable_name) @name) @variable)
(elif_clause (variable_assignment name: (variable_name) @name) @variable)
(else_clause (variable_assignment name: (variable_name) @name) @variable)
(case_item (variable_assignment name: (variable_name) @name) @variable)
