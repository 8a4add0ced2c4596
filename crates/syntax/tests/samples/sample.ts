export const limit = 3, other = () => 4;

export const parse = async (text: string): Promise<void> => {
  const local = 1;
  function helper() {}
};

@Component({})
export default class Widget<T> extends Base {
  @Input()
  @Other()
  render(): void {}

  onClick = () => {};
  static async *items() {}
}

export interface Shape {
  area(): number;
}

export function pick(a: string): string;
export function pick(a: unknown) {
  return a;
}

type Id = string;
enum Mode { Fast, Slow = 2 }
abstract class Base { abstract run(): void; }
namespace Outer.Inner {
  export function deep() {}
}
declare const VERSION: string;
