((command name: (_) @_command . argument: (_) @path)
 (#any-of? @_command "." "\\." "source"))
(command name: (_) @program)
