mod other;

/// Documented.
#[derive(Debug)]
// Between attributes.
#[repr(C)]
pub struct Parser<'a, T> {
    text: &'a T,
}

enum Token { Word, Number(u32) }

impl<'a, T> Parser<'a, T> {
    const LIMIT: usize = 3;

    #[inline]
    pub async fn next(
        &mut self,
    ) -> Option<Token> {
        fn helper() {}
        None
    }
}

impl<T> fmt::Display for &Parser<'_, T> {
    fn fmt(&self) {}
}

trait Source {
    type Item;
    fn read(&self) -> u8;
}

macro_rules! twice {
    ($e:expr) => { $e; $e };
}

cfg_feature! {
    pub fn inside_macro() {}
}

fn next() {}
fn r#match() {}
type Alias = u8;
static COUNT: u8 = 0;

mod tests {
    fn works() {}
}

bitflags! {
    const FIRST = sys::FIRST;
}
