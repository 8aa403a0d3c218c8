"""What each graph is started on, by the graph's name and the run's number. Every name here is invented."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, TypeVar

T = TypeVar("T")
Input = dict[str, Any]

SUPPLIERS = ("Tarnwick Paper", "Oxmere Freight", "Brindlow Pallets", "Quillon Labels", "Fennick Crates")
CLIENTS = ("Dana", "Ilya", "Mei", "Tomás", "Priya", "Kofi", "Noor")
TOPICS = ("renewal", "reminder", "documents", "claim", "welcome")
ORDERS = (
    (("CH-2210", "Task chair, grey", 6, "189.00"), ("DK-1400", "Desk, 140 cm", 3, "412.50")),
    (("PA-0080", "A4 paper, box of 5 reams", 40, "21.90"), ("TN-0431", "Toner, black", 4, "78.00")),
    (
        ("SC-0900", "Document scanner", 2, "649.00"),
        ("RL-0912", "Scanner roller kit", 4, "38.25"),
        ("CB-0003", "USB-C cable, 3 m", 2, "12.00"),
    ),
    (("LB-1015", "Shipping labels, roll of 500", 90, "8.40"), ("TP-0048", "Packing tape", 36, "1.95")),
)
WIRES = ("48000.00", "12750.00", "860.40", "23400.00", "3125.00")
TICKETS = (
    "Order {order} came with a cracked lid. Please refund the 64.90 EUR.",
    "I was charged twice for order {order}. Please refund 129.00 EUR and confirm by email.",
)
COMPLAINTS = ("My parcel is a week late.", "The pallet arrived with two boxes missing.")
STATEMENTS = (
    "UPDATE policies\n   SET status = 'lapsed'\n WHERE status = 'active'\n"
    "   AND paid_until < current_date - 90;",
    "DELETE FROM quotes\n WHERE accepted_at IS NULL\n   AND created_at < now() - interval '2 years';",
)


def documents(number: int) -> Input:
    return {"pages": [3 * number + index for index in range(3)]}


def outreach(number: int) -> Input:
    name = _nth(CLIENTS, number)
    return {
        "name": name,
        "to": _address(name),
        "topic": _nth(TOPICS, number),
        "policy": f"{4410 + number:06}",
    }


def purchasing(number: int) -> Input:
    lines = [
        {"sku": sku, "item": item, "quantity": quantity + number // len(ORDERS), "unit_price": Decimal(price)}
        for sku, item, quantity, price in _nth(ORDERS, number)
    ]
    suppliers = ("Halvern Office", "Tarnwick Paper", "Corvale Systems", "Quillon Labels")
    return {"supplier": _nth(suppliers, number), "lines": lines, "needed_by": _in_days(10 + number % 5)}


def payments(number: int) -> Input:
    return {
        "payee": _nth(SUPPLIERS, number),
        "account": f"XX00 SAMP LE00 0000 {7301 + 13 * number:04}",
        "amount": Decimal(_nth(WIRES, number)) + 35 * (number // len(WIRES)),
        "reference": f"Contract {118 + number:06}, second instalment",
    }


def support(number: int) -> Input:
    text = _nth(TICKETS, number).format(order=f"{912 + 7 * number:06}")
    return {"messages": [("user", f"From {_address(_nth(CLIENTS, number + 2))}: {text}")]}


def releases(number: int) -> Input:
    return {"service": "client-portal", "version": f"4.{12 + number}.0", "environment": "production"}


def replies(number: int) -> Input:
    return {"to": _address(_nth(CLIENTS, number + 5)), "complaint": _nth(COMPLAINTS, number)}


def logistics(number: int) -> Input:
    return {"destination": _nth(("Porto", "Gdańsk", "Lyon", "Malmö"), number), "weight_kg": 380 + 45 * number}


def onboarding(number: int) -> Input:
    return {"client": _nth(("Marlowick Bakery", "Sedgefold Cycles", "Arnholt Glass"), number)}


def notices(number: int) -> Input:
    return {"effective": _in_days(45 + number)}


def maintenance(number: int) -> Input:
    return {"statement": _nth(STATEMENTS, number)}


def _nth(items: Sequence[T], number: int) -> T:
    return items[number % len(items)]


def _address(name: str) -> str:
    return f"{name.lower().replace('á', 'a')}@example.com"


def _in_days(days: int) -> date:
    return date.today() + timedelta(days=days)
