"""The English that wording needs: verbs and their forms, and kinds of nouns."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_IRREGULAR = dict(
    pair.split(":")
    for pair in _set(
        """begin:begun bid:bid bind:bound broadcast:broadcast build:built buy:bought choose:chosen cut:cut
        draw:drawn feed:fed find:found forbid:forbidden forget:forgotten forgive:forgiven freeze:frozen
        get:fetched give:given hide:hidden hold:held keep:kept leave:left lend:lent make:made
        override:overridden overwrite:overwritten pay:paid prepay:prepaid put:put read:read rebuild:rebuilt
        redo:redone repay:repaid rerun:rerun resell:resold resend:resent reset:reset rewrite:rewritten
        run:run sell:sold send:sent set:set show:shown shrink:shrunk shut:shut spend:spent spin:spun
        split:split take:taken tear:torn undo:undone unfreeze:unfrozen unset:unset withdraw:withdrawn
        withhold:withheld write:written"""
    )
)
_DOUBLING = _set(
    """admit ban begin bid cancel cap chat commit cut defer drop flag forbid forget format get label log map
    opt permit pin plan put refer remit rerun reset resubmit run scan scrap set ship shut skip spin split
    stop submit swap tag transfer transmit trim unban unpin unset unzip zip top"""
)
# As often nouns as verbs, so `file_delete` and `order_status` are not read as commands to file and to order.
NOUN_VERBS = _set(
    """alert archive audit back bid bill block book branch broadcast build call cap charge chat check claim
    comment commit contact copy credit debit deposit discount draft email export file filter flag format
    fund grant hold import index invite invoice issue label link list log mail map merge message offer order
    page patch permit pin plan post price print process purchase query quote rate record refund release
    reply report request return review scan schedule search share sign stage store sync tag test text top
    trade transfer trigger tweet update upgrade upload wire"""
)
# These read badly in the passive: "The agent will search flights."
ACTIVE_VERBS = _set(
    "ask browse chat comment continue find list look navigate opt proceed query reply respond search"
)
# The object of these is the payload itself. An edit to `delete_user` makes no "edited user".
DRAFTING_VERBS = _set(
    """add apply book confirm create deploy draft execute file insert issue make place post process publish
    record run save schedule send submit write"""
)
# These do not stand without their object, as in "Edit before making".
LIGHT_VERBS = _set("edit get give make put set take")
# A node or a question that starts with one of these names the pause itself, not what follows it.
ASKING_VERBS = _set(
    """answer approve ask check choose collect confirm edit get hold pause pick request review select validate
    verify"""
)
VERBS = (
    frozenset(_IRREGULAR)
    | _DOUBLING
    | NOUN_VERBS
    | ACTIVE_VERBS
    | _set(
        """abort accept acknowledge activate add adjust allocate allow amend analyse analyze anonymize
        answer append apply approve assign attach authorise authorize award bump calculate capture change
        classify clean clear clone close collect compile complete compose compress configure confirm connect
        convert correct create deactivate decline decommission decrease decrypt delegate delete deliver
        demote deny deploy deprovision destroy detach disable disburse discard disconnect dismiss dispatch
        dispute distribute downgrade download drain edit empty enable encrypt end enrol enroll erase
        escalate evict exchange execute expire extend extract fetch fill finalise finalize finish fire fix
        flush follow forward fulfil fulfill generate hand hire increase initiate insert install invalidate
        invoke join kick kill launch liquidate load lock lower mark migrate modify mount move mute notify
        offboard onboard open pause pick place prepare prescribe promote propose provision prune publish
        pull purge push quarantine raise reactivate reassign rebalance rebook reboot recall reconcile redact
        redeem redeploy reduce refill refresh register reimburse reindex reinstate reject reload remind
        remove rename renew reopen reorder repair replace replay reschedule reserve resize resolve restart
        restock restore restrict resume retire retrieve retry reverse revert revise revoke roll rotate route
        save scale scrape select settle snooze start subscribe summarise summarize suspend switch terminate
        toggle translate truncate turn unarchive unassign unblock uninstall unlink unlock unmount unmute
        unpublish unsubscribe upsert validate verify void waive warn wipe"""
    )
)
PARTICLES = _set("up down out off back over")
PHRASAL = _set(
    """back_up call_back call_off check_in check_out clean_up close_out cut_off fill_in fill_out hand_off
    hand_over kick_off lock_down lock_out log_in log_out look_up opt_in opt_out pay_back pay_off pay_out
    pick_up roll_back roll_out roll_over scale_down scale_in scale_out scale_up send_back send_out set_up
    shut_down sign_in sign_off sign_out sign_up spin_down spin_up switch_off switch_on take_down take_over
    tear_down top_up turn_off turn_on write_off"""
)
FUSED = {phrasal.replace("_", ""): phrasal.split("_") for phrasal in PHRASAL}
PREPOSITIONS = _set("to from for in into on onto with without by as at via of about")
NEGATIONS = _set("no not never dont do or if unless then and")
QUANTIFIERS = _set("all every each any my our the a an this these")
STATES = _set(
    "active closed complete completed done inactive paid private public read resolved shipped spam unread"
)
# After a word that may be a noun, these make the name a topic and not a command.
TOPICS = _set(
    """action agent approval approved check confirmation decision details gate handler history id info
    lookup manager node notes request review status step summary tool"""
)
NOT_COMMANDS = _set(
    """buy_order contact_support credit_card credit_note end_date end_time log_in log_out login logout
    purchase_order sell_order sign_in sign_out sign_up signup start_date start_time stop_loss text_message"""
)
# A question that holds one of these asks for an opinion: "Report looks fine?"
JUDGING = _set("acceptable are correct fine good is look looks ok okay ready right valid")
PEOPLE = _set("client contact customer employee member patient supplier user vendor")
ENVIRONMENTS = _set("prod production staging")
# Words before the verb that do not change what happens.
PREFIXES = _set(
    """admin api auto aws azure calendar crm db discord docker erp gcp git github gitlab gmail
    google hubspot jira k8s mcp notion outlook paypal s3 salesforce shopify slack stripe tool twilio
    zendesk"""
)
ACRONYMS = _set(
    """2fa ach api aws cdn cpu crm csv db dm dns ec2 erp faq gpu html http iam id ip json kyc mfa nda ocr otp
    pdf po pr pto qa rfp s3 sepa sku sla sms sql ssh ssl sso tls ui url vat vm vpc vpn xml"""
)
PROPER = {"github": "GitHub", "gitlab": "GitLab", "linkedin": "LinkedIn", "paypal": "PayPal"} | {
    name: name.title() for name in _set("docker gmail google jira kubernetes python salesforce slack stripe")
}
NO_ARTICLE = _set("csv disk json main memory pdf s3") | ENVIRONMENTS | frozenset(PROPER)
DEFINITE = _set("internet web weather")
_PLURAL = _set("children criteria media men people women")
_SINGULAR = _set("alias analysis aws canvas dns gas kubernetes news redis series sms tls")


def participle(verb: str) -> str:
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    if verb.endswith("y") and verb[-2] not in "aeiou":
        return verb[:-1] + "ied"
    return _stem(verb) + "ed"


def gerund(verb: str) -> str:
    return _stem(verb) + "ing"


def _stem(verb: str) -> str:
    return verb + verb[-1] if verb in _DOUBLING or verb in ("enrol", "fulfil") else verb.removesuffix("e")


def is_plural(noun: str) -> bool:
    if noun in _PLURAL or (noun.endswith("s") and noun[:-1] in ACRONYMS):
        return True
    return noun.endswith("s") and not noun.endswith(("ss", "us", "sis")) and noun not in _SINGULAR
