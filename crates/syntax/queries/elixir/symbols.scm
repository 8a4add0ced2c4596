((call target: (identifier) @_macro (arguments . (alias) @qualified)) @module
 (#eq? @_macro "defmodule"))
((call target: (identifier) @_macro (arguments . (alias) @qualified)) @interface
 (#eq? @_macro "defprotocol"))
((call target: (identifier) @_macro (arguments . (alias) @qualified)) @extension
 (#eq? @_macro "defimpl"))

((call
   target: (identifier) @_macro
   (arguments
     .
     [(identifier) @name
      (call target: (identifier) @name)
      (unary_operator operator: _ @name)
      (binary_operator
        left: [(identifier) @name (call target: (identifier) @name) (binary_operator operator: _ @name)]
        operator: "when")] @signature)) @function
 (#any-of? @_macro "def" "defp" "defmacro" "defmacrop" "defguard" "defguardp" "defdelegate" "defn" "defnp"))
((call target: (identifier) @_macro (arguments . (binary_operator operator: _ @name) @signature)) @function
 (#any-of? @_macro "def" "defp" "defmacro" "defmacrop")
 (#not-eq? @name "when"))
((call target: (identifier) @name) @variable (#any-of? @name "defstruct" "defexception"))
((call target: [(identifier) @_macro (dot right: (identifier) @_macro)] (arguments . (atom) @qualified)) @struct
 (#any-of? @_macro "defrecord" "defrecordp"))

((unary_operator
   operator: "@"
   operand: (call
     target: (identifier) @_attribute
     (arguments (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "::")))) @type
 (#any-of? @_attribute "type" "typep" "opaque"))
((unary_operator
   operator: "@"
   operand: (call
     target: (identifier) @_attribute
     (arguments (binary_operator
       left: [(identifier) @name
              (call target: (identifier) @name)
              (binary_operator left: (call target: (identifier) @name))])))) @declaration
 (#any-of? @_attribute "callback" "macrocallback"))
((unary_operator operator: "@" operand: (call target: (identifier) @name)) @constant
 (#not-any-of? @name "after_compile" "before_compile" "behaviour" "callback" "compile" "deprecated" "derive"
  "describetag" "dialyzer" "doc" "enforce_keys" "external_resource" "impl" "macrocallback" "moduledoc" "moduletag"
  "on_definition" "on_load" "opaque" "optional_callbacks" "spec" "tag" "type" "typedoc" "typep"))

((call target: (identifier) @_runner (arguments . (string) @name)) @test
 (#any-of? @_runner "describe" "test" "property"))
