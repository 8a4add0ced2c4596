(argument name: (_) @key)
(member_access_expression name: (name) @field)
(nullsafe_member_access_expression name: (name) @field)
(scoped_property_access_expression name: (variable_name (name) @field))
(member_call_expression name: (name) @member)
(nullsafe_member_call_expression name: (name) @member)
(scoped_call_expression name: (name) @member)
(global_declaration (variable_name (name) @value @global))
(variable_name (name) @value @local)
(name) @use
[(function_definition) (method_declaration)] @scope
