"""How a lemma in x ends at a case that the seeded ones do not reach."""

from verify.kernel.errors import InvalidInput
from verify.kernel.real import real

FAR = {"x": real(2000)}


def ending(lemma):
    try:
        return lemma.at(FAR)[0]
    except InvalidInput as error:
        return str(error)
