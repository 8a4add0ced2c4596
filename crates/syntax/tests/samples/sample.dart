import 'dart:io';
import 'package:shop/item.dart' if (dart.library.html) 'web.dart' as item;
export 'src/tax.dart' show Tax;
part 'sample.g.dart';

const limit = 10;
var a = 1, b = 2;
int get now => 1;
typedef Items = List<Item>;
typedef void Old(int a);

/// A cart.
@immutable
class Cart<T> extends Base with Priced {
  static const max = 3;
  final String owner;

  Cart(this.owner);
  const Cart.named() : owner = r'\';
  factory Cart.empty() => Cart('a ${limit} $limit');
  factory Cart.other() = Other;

  int get count => 1;
  set count(int value) {}
  bool operator ==(Object other) => true;

  @override
  Future<int> price() async {
    int twice(int a) => a * 2;
    return twice(1);
  }
}

mixin Priced {
  int price();
}

enum Status { open, paid }

extension Shout on String {
  String shout() => toUpperCase();
}

extension type Id(int value) {}

external void native();

void main() {
  test('sums', () {});
}
