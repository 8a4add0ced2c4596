global using System;
using static System.Math;
using Map = Shop.Data.Table;

namespace Shop.Core
{
    /// <summary>A cart.</summary>
    [Serializable]
    public partial class Cart<T> : Base, IPriced where T : class
    {
        public const int Limit = 10;
        private readonly List<Item> items = new(), spare;
        public event EventHandler Changed;
        public event EventHandler Saved { add { } remove { } }

        public Cart(int size) { }
        ~Cart() { }

        public int Count => items.Count;
        public string Note { get; set; } = @"a ""b"" \";
        public T this[int index] { get { return default; } }
        public static Cart<T> operator +(Cart<T> a, T b) => a;
        public static implicit operator int(Cart<T> a) => 0;

#if DEBUG
        int IPriced.Price()
        {
            int Twice(int a) => a * 2;
            return Tax.Of($"{Twice(1):N2} }}");
        }
#endif
    }

    public record Item(string Name, int Price);
    public struct Point { public int X; }
    public interface IPriced { int Price(); }
    public delegate void Handler(object sender);
    public enum Status { Open, Paid = 2 }
}
