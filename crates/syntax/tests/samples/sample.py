LIMIT = 3


@register
@other(
    1,
)
class Parser(Base):
    size: int = 0

    @property
    async def next(self):
        local = 1

        def helper():
            return """text
            """
        # A trailing comment.

    # Another.


if LIMIT:
    def conditional(a,
                    b): pass

type Alias[T] = list[T]
type(mock).attribute = 1
def _(): pass
