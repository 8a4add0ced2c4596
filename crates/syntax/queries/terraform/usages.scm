(attribute . (identifier) @key)
(block . (identifier) @key)
