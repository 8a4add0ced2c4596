((call target: (identifier) @_directive (arguments . [(alias) (dot)] @module))
 (#any-of? @_directive "alias" "import" "require" "use"))
((call target: (dot) @_loader (arguments . (string) @path))
 (#any-of? @_loader "Code.require_file" "Code.eval_file"))
((call target: (identifier) @_loader (arguments . (string) @path))
 (#eq? @_loader "import_config"))
(alias) @mention
