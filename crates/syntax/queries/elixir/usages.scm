((call
   target: (identifier) @_import
   (arguments (keywords (pair value: (list (keywords (pair key: (keyword) @use)))))))
 (#eq? @_import "import"))
[(atom) (keyword)] @key
(unary_operator operator: "@" operand: [(identifier) @field (call target: (identifier) @field)])
(dot left: (alias) right: (identifier) @member)
(call target: (dot right: (identifier) @member) (arguments))
(dot right: (identifier) @key)
(call target: (identifier) @use)
(binary_operator operator: "|>" right: (identifier) @use)
(unary_operator operator: "&" operand: (binary_operator left: (identifier) @use operator: "/"))

; Any other name is a variable.
(identifier) @local
(source) @scope
