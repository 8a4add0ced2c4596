(field (identifier) @key)
(map_field (identifier) @key)
(oneof_field (identifier) @key)
