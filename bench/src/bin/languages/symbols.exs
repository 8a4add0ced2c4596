# Prints the path, name, line and last line of each module, function and macro. A function's
# clauses count once, and its last line is compared only if it has one clause with an `end`.

definers = ~w(def defp defmacro defmacrop defguard defguardp defdelegate)a

name_of = fn
  {:when, _, [{name, _, _} | _]} -> name
  {:__aliases__, _, parts} -> List.last(parts)
  {name, _, _} -> name
  _ -> nil
end

for path <- System.argv(), {:ok, tree} <- [Code.string_to_quoted(File.read!(path), token_metadata: true)] do
  tree
  |> Macro.prewalker()
  |> Enum.flat_map(fn
    {form, place, [head | _]} when is_atom(form) ->
      name = if form in definers or form in ~w(defmodule defprotocol defimpl)a, do: name_of.(head)
      if is_atom(name) and name not in [nil, :unquote], do: [{name, place[:line], place[:end][:line]}], else: []

    _ ->
      []
  end)
  |> Enum.chunk_by(&elem(&1, 0))
  |> Enum.each(fn [{name, line, last} | others] ->
    IO.puts(Enum.join([path, name, line, if(others == [], do: last)], "\t"))
  end)
end
