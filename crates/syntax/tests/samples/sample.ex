defmodule Shop.Cart do
  @moduledoc """
  A cart, to the end.
  """
  use GenServer
  alias Shop.{Item, Tax}
  alias Shop.Data.Table, as: T

  @limit 10
  @type t :: %__MODULE__{}
  @callback price(t) :: integer
  defstruct [:items]

  @doc "Sums."
  @spec total(list) :: integer
  def total([]), do: 0

  def total([item | rest]) when is_map(item) do
    Tax.of(item) + total(rest)
  end

  defp empty?, do: ~r/[(]#{@limit}/
  defmacro twice(a), do: a
  defguard is_big(a) when a > ?(
  defdelegate size(a), to: Enum
  def a <~> b, do: a

  defmodule Line do
  end

  test "sums", %{a: a} do
  end
end

defprotocol Priced do
  def price(item)
end

defimpl Priced, for: Shop.Cart do
  def price(_), do: 1
end
