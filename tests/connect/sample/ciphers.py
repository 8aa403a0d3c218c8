"""The application's serializers."""

import zlib

from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer


class Compressing:
    def __init__(self):
        self.inner = JsonPlusSerializer()

    def dumps_typed(self, value):
        kind, data = self.inner.dumps_typed(value)
        return f"zlib.{kind}", zlib.compress(data)

    def loads_typed(self, stored):
        return self.inner.loads_typed((stored[0].removeprefix("zlib."), zlib.decompress(stored[1])))


class CompressingSubclass(JsonPlusSerializer):
    def dumps_typed(self, value):
        kind, data = super().dumps_typed(value)
        return kind, zlib.compress(data)

    def loads_typed(self, stored):
        return super().loads_typed((stored[0], zlib.decompress(stored[1])))


pickling = JsonPlusSerializer(pickle_fallback=True)
encrypted = EncryptedSerializer.from_pycryptodome_aes(pickling, key=b"sample-key-16-by")
other_key = EncryptedSerializer.from_pycryptodome_aes(key=b"another-key-16-b")
compressing, compressing_subclass = Compressing(), CompressingSubclass()
