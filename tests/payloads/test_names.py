import pytest

from reviews.payloads.names import alike


@pytest.mark.parametrize(
    "written",
    [
        *("wireTransfer", "WIRE-TRANSFER", "Wire transfer ", "wiretransfer", "wire_transfer\u200b"),
        *("wire_tranfser", "wier_transfer", "wire_tranfer", "wiretranfer", "wire_transfers", "wire_ransfer"),
        *("transfer_wire", "bank.wire_transfer", "mcp__bank__wire_transfer", "WireTransferTool"),
        *("confirm_wire_transfer", "wire_transfer_approval"),
    ],
)
def test_a_slip_is_alike_either_way_round(written):
    assert (alike(written, "wire_transfer"), alike("wire_transfer", written)) == (True, True)


@pytest.mark.parametrize(
    "pair",
    [
        *("send_email send_sms", "send_sms send_mms", "get_user set_user", "lock_card unlock_card"),
        *("create_order delete_order", "create_user update_user", "import_data export_data", "pay buy"),
        *("wire_transfer cancel_wire_transfer", "refund refund_status", "pay_tier1 pay_tier2"),
        *("activate deactivate", "approve confirm", "bank.pay shop.pay", "送金 返金"),
    ],
)
def test_different_names_are_not(pair):
    assert not alike(*pair.split())
