((call !receiver method: (identifier) @_loader arguments: (argument_list . (_) @path))
 (#any-of? @_loader "require" "load" "require_dependency"))
((call !receiver method: (identifier) @_loader arguments: (argument_list . (_) @relative))
 (#eq? @_loader "require_relative"))
((call method: (identifier) @_loader arguments: (argument_list . (_) . (_) @path))
 (#eq? @_loader "autoload"))
[(constant) (scope_resolution)] @constant
