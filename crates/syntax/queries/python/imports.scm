(import_statement name: [(dotted_name) @path (aliased_import name: (_) @path)])
(import_from_statement
  module_name: (_) @path
  name: [(dotted_name) @member (aliased_import name: (_) @member)])
(import_from_statement module_name: (_) @path (wildcard_import))
