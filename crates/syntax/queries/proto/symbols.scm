(package (full_ident) @name) @package
(message (message_name) @name) @struct
(enum (enum_name) @name) @enum
(enum_field (identifier) @name) @variant
(service (service_name) @name) @interface
(rpc (rpc_name) @name (message_or_enum_type) (message_or_enum_type) @signature) @method
(extend (full_ident) @qualified) @extension
(oneof (identifier) @name) @union
(field (identifier) @name) @variable
(map_field (identifier) @name) @variable
(oneof_field (identifier) @name) @variable
