<?php
namespace App\Shop;

use App\Models\{Item, Owner as Buyer};
use Psr\Log\LoggerInterface;
use function App\Support\money;
require_once __DIR__ . '/boot.php';

const LIMIT = 10;
define('DEBUG', false);

#[Entity]
final class Cart extends Base implements \Countable
{
    use Discounts;
    public const A = 1, B = 2;
    private static ?Item $last = null;

    public function __construct(private Buyer $owner) {}

    /** Counts. */
    public function count(): int
    {
        $text = "a {$this->owner->name} $b";
        return Tax::of(new Sub\Rate($text instanceof Money));
    }
}

interface Priced { public function price(): int; }
trait Discounts { abstract protected function rate(); }

enum Status: string
{
    case Open = 'open';
}

function helper(int $a) { return <<<TEXT
    it's {$a}
    TEXT; }
