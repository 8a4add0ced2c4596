((builtin_function (builtin_identifier) @_builtin (arguments . (_) @path))
 (#any-of? @_builtin "@import" "@embedFile"))
