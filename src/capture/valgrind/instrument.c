#include "instrument.h"

#include "capture/producer/producer.h"
#include "dataflow.h"
#include "hidden_accesses.h"
#include "mappings.h"
#include "moved_text.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_machine.h"
#include "pub_tool_vki.h"

enum { ALLOCATOR_ARGUMENTS = 3, LONGEST_INSTRUCTION = 15 };

/* A block that can only go forwards within so many aligned bytes does not check for room, if it
 * writes no more words than it has bytes. A row of such blocks is short, and ends in one that does.
 */
enum { UNCHECKED_SPAN = 512 };
_Static_assert(UNCHECKED_SPAN + BLOCK_MAX_OPS + ALLOCATOR_ARGUMENTS + 5 < STREAM_MAX_PAYLOAD,
               "the room for one message holds a checked block and such a row");

struct translation {
    const IRSB *in;
    IRSB *out;
    struct dataflow *flow;
    IRExpr *cursor;   /* the stream's, as the block found it */
    Int check;        /* the statement that makes room */
    UInt header;      /* the word, from the cursor, where the run starts */
    UInt next;        /* and the next one free */
    Addr instruction; /* the current one */
    Addr following;
    Bool streaming; /* it stores non-temporally */
    Bool finished;  /* the run is written, whichever way the block goes from here */
};

static IRExpr *bind(struct translation *t, IRExpr *value)
{
    IRTemp temporary = newIRTemp(t->out->tyenv, typeOfIRExpr(t->out->tyenv, value));
    addStmtToIRSB(t->out, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}

static IRExpr *plus(struct translation *t, IRExpr *base, Word bytes)
{
    return bytes ? bind(t, IRExpr_Binop(WORD_OP(Add), base, mkIRExpr_HWord(bytes))) : base;
}

static IRExpr *load_word(struct translation *t, IRExpr *address)
{
    return bind(t, IRExpr_Load(Iend_LE, WORD_TYPE, address));
}

static IRExpr *get_word(struct translation *t, Int offset)
{
    return bind(t, IRExpr_Get(offset, WORD_TYPE));
}

static IRExpr *address_of(const void *variable)
{
    return mkIRExpr_HWord((HWord)variable);
}

static IRExpr *widen(struct translation *t, IRExpr *value)
{
    Bool is_narrow = typeOfIRExpr(t->out->tyenv, value) == Ity_I32;
    return is_narrow ? bind(t, IRExpr_Unop(Iop_32Uto64, value)) : value;
}

static void store_at(struct translation *t, UInt word, IRExpr *value)
{
    IRExpr *place = plus(t, t->cursor, word * sizeof(ULong));
    addStmtToIRSB(t->out, IRStmt_Store(Iend_LE, place, widen(t, value)));
}

static void append(struct translation *t, IRExpr *value)
{
    store_at(t, t->next++, value);
}

static void store_header(struct translation *t, enum stream_type type, UInt argument)
{
    ULong header = stream_header(type, argument, t->next - t->header - 1);
    store_at(t, t->header, IRExpr_Const(IRConst_U64(header)));
}

static IRExpr *argument(struct translation *t, UInt number)
{
#ifdef GUEST_ARGUMENTS
    return get_word(t, (const Int[]){GUEST_ARGUMENTS}[number]);
#else
    return load_word(t, plus(t, get_word(t, GUEST_SP), (1 + number) * VG_WORDSIZE));
#endif
}

static void begin(struct translation *t, Addr address)
{
    IRExpr *limit = load_word(t, address_of(&producer_stream.limit));
    IRExpr *cursor = load_word(t, address_of(&producer_stream.cursor));
    IRDirty *flush = unsafeIRDirty_0_N(0, "producer_flush", VG_(fnptr_to_fnentry)(producer_flush),
                                       mkIRExprVec_0());
    flush->guard =
        bind(t, IRExpr_Binop(VG_WORDSIZE == 8 ? Iop_CmpLT64U : Iop_CmpLT32U, limit, cursor));
    flush->mFx = Ifx_Modify;
    flush->mAddr = address_of(&producer_stream);
    flush->mSize = sizeof producer_stream;
    t->check = t->out->stmts_used;
    addStmtToIRSB(t->out, IRStmt_Dirty(flush));
    t->cursor = load_word(t, address_of(&producer_stream.cursor));
    t->next = 1;

    const struct hook *hook = mappings_allocator_at(address);
    if (hook) {
        append(t, get_word(t, GUEST_SP));
        for (UInt i = 0; i < ALLOCATOR_ARGUMENTS; i++)
            append(t, argument(t, (hook->first_argument + i) % ALLOCATOR_ARGUMENTS));
        store_header(t, STREAM_ALLOCATOR, hook->allocator);
        t->header = t->next++;
    }
    dataflow_begin(t->flow, t->in, address);
}

/* Makes the block so far a whole run. If execution goes on, a longer one replaces it. */
static void commit(struct translation *t, enum block_ending ending)
{
    if (t->flow->block.head.instruction_count == 0)
        return;
    store_header(t, STREAM_RUN, stream_put_block(&producer_stream, &t->flow->block, ending));
    addStmtToIRSB(t->out, IRStmt_Store(Iend_LE, address_of(&producer_stream.cursor),
                                       plus(t, t->cursor, t->next * sizeof(ULong))));
}

static IRExpr *guarded(struct translation *t, IRExpr *address, IRExpr *guard)
{
    if (!guard || (guard->tag == Iex_Const && guard->Iex.Const.con->Ico.U1))
        return address;
    IRExpr *nowhere = IRExpr_Const(IRConst_U64(STREAM_NO_ACCESS));
    return bind(t, IRExpr_ITE(guard, widen(t, address), nowhere));
}

static void add_load(struct translation *t, enum op_kind kind, IRExpr *address, UInt bytes,
                     IRTemp result, IRExpr *guard)
{
    if (dataflow_access(t->flow, kind, address, bytes, NULL, result))
        append(t, guarded(t, address, guard));
}

static void add_store(struct translation *t, IRExpr *address, UInt bytes, IRExpr *data,
                      IRExpr *guard)
{
    enum op_kind kind = t->streaming ? OP_STREAMING_STORE : OP_STORE;
    if (dataflow_access(t->flow, kind, address, bytes, data, IRTemp_INVALID))
        append(t, guarded(t, address, guard));
}

static UInt bytes_of(const struct translation *t, const IRExpr *value)
{
    return sizeofIRType(typeOfIRExpr(t->in->tyenv, value));
}

static void follow_assignment(struct translation *t, IRTemp result, IRExpr *value)
{
    if (value->tag == Iex_Load)
        add_load(t, OP_LOAD, value->Iex.Load.addr, bytes_of(t, value), result, NULL);
    else
        dataflow_compute(t->flow, result, value);
}

static void follow_guarded_load(struct translation *t, const IRLoadG *load)
{
    IRType widened, loaded;
    typeOfIRLoadGOp(load->cvt, &widened, &loaded);
    add_load(t, OP_LOAD, load->addr, sizeofIRType(loaded), load->dst, load->guard);
}

/* VEX spells a locked add as a load and a CAS, and a compare-and-swap as the CAS alone. */
static void follow_swap(struct translation *t, const IRCAS *swap)
{
    UInt bytes = bytes_of(t, swap->dataLo) * (swap->dataHi ? 2 : 1);
    if (!dataflow_has(t->flow, OP_LOAD))
        add_load(t, OP_LOAD, swap->addr, bytes, swap->oldLo, NULL);
    add_store(t, swap->addr, bytes, swap->dataLo, NULL);
    dataflow_wait(t->flow, OP_ATOMIC, NULL);
}

static void follow_exclusive(struct translation *t, const IRStmt *statement)
{
    IRExpr *address = statement->Ist.LLSC.addr, *data = statement->Ist.LLSC.storedata;
    IRTemp result = statement->Ist.LLSC.result;
    if (data) {
        add_store(t, address, bytes_of(t, data), data, NULL);
        dataflow_wait(t->flow, OP_ATOMIC, NULL);
    } else {
        add_load(t, OP_LOAD, address, bytes_of(t, IRExpr_RdTmp(result)), result, NULL);
    }
}

static void follow_helper(struct translation *t, const IRDirty *call)
{
    if (call->mFx == Ifx_Read || call->mFx == Ifx_Modify)
        add_load(t, OP_LOAD, call->mAddr, call->mSize, call->tmp, call->guard);
    if (call->mFx == Ifx_Write || call->mFx == Ifx_Modify)
        add_store(t, call->mAddr, call->mSize, NULL, call->guard);
}

static void follow_hint(struct translation *t, enum hint hint, IRExpr *address)
{
    if (hint == HINT_PREFETCH || hint == HINT_FLUSH)
        add_load(t, hint == HINT_FLUSH ? OP_FLUSH : OP_PREFETCH, address, 1, IRTemp_INVALID, NULL);
    t->streaming |= hint == HINT_STREAMING;
}

static Bool only_jumps_after(const IRSB *in, Int index)
{
    while (++index < in->stmts_used) {
        const IRStmt *statement = in->stmts[index];
        Bool computes = statement->tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag != Iex_Load;
        if (!computes && statement->tag != Ist_Put && statement->tag != Ist_NoOp &&
            statement->tag != Ist_AbiHint)
            return False;
    }
    return in->jumpkind == Ijk_Boring;
}

/* Other exits are faults, or the retry of an atomic that another process disturbed. Which way a
 * branch went shows in the next run, so one run serves both ways. */
static void follow_exit(struct translation *t, Int index)
{
    const IRStmt *statement = t->in->stmts[index];
    if (statement->Ist.Exit.jk != Ijk_Boring || dataflow_has(t->flow, OP_ATOMIC))
        return;
    dataflow_wait(t->flow, OP_BRANCH, statement->Ist.Exit.guard);
    commit(t, ENDS_CONDITIONAL);
    t->finished = only_jumps_after(t->in, index);
}

static Bool repeats(const IRSB *in, Int mark)
{
    while (++mark < in->stmts_used && in->stmts[mark]->tag == Ist_NoOp)
        ;
    return mark < in->stmts_used && in->stmts[mark]->tag == Ist_AbiHint &&
           in->stmts[mark]->Ist.AbiHint.len == HINT_REPEAT;
}

static void follow_instruction(struct translation *t, Int index)
{
    const IRStmt *mark = t->in->stmts[index];
    t->instruction = mark->Ist.IMark.addr;
    t->following = t->instruction + mark->Ist.IMark.len;
    t->streaming = False;
    if (repeats(t->in, index)) {
        if (t->cursor)
            commit(t, ENDS_PLAIN);
        t->finished = True;
        return;
    }
    if (!t->cursor)
        begin(t, t->instruction);
    if (mark->Ist.IMark.len > 0)
        dataflow_instruction(t->flow, mark->Ist.IMark.len);
}

static void follow(struct translation *t, Int index)
{
    const IRStmt *s = t->in->stmts[index];
    switch (s->tag) {
    case Ist_WrTmp:
        follow_assignment(t, s->Ist.WrTmp.tmp, s->Ist.WrTmp.data);
        break;
    case Ist_Put:
        dataflow_put(t->flow, s->Ist.Put.offset, s->Ist.Put.data);
        break;
    case Ist_PutI:
        if (s->Ist.PutI.details->descr->elemTy == Ity_F64)
            dataflow_put(t->flow, -1, s->Ist.PutI.details->data);
        break;
    case Ist_Store:
        add_store(t, s->Ist.Store.addr, bytes_of(t, s->Ist.Store.data), s->Ist.Store.data, NULL);
        break;
    case Ist_StoreG: {
        const IRStoreG *store = s->Ist.StoreG.details;
        add_store(t, store->addr, bytes_of(t, store->data), store->data, store->guard);
        break;
    }
    case Ist_LoadG:
        follow_guarded_load(t, s->Ist.LoadG.details);
        break;
    case Ist_CAS:
        follow_swap(t, s->Ist.CAS.details);
        break;
    case Ist_LLSC:
        follow_exclusive(t, s);
        break;
    case Ist_Dirty:
        follow_helper(t, s->Ist.Dirty.details);
        break;
    case Ist_AbiHint:
        follow_hint(t, s->Ist.AbiHint.len, s->Ist.AbiHint.base);
        break;
    case Ist_Exit:
        follow_exit(t, index);
        break;
    default:
        break;
    }
}

static void report_unknown_instruction(Addr address)
{
    HChar hex[2 * LONGEST_INSTRUCTION + 1] = "";
    for (UInt i = 0; i < LONGEST_INSTRUCTION; i++)
        if (VG_(am_is_valid_for_client)(address, i + 1, VKI_PROT_READ))
            VG_(sprintf)(hex + 2 * i, "%02x", ((const UChar *)address)[i]);
    producer_notice(NOTICE_UNKNOWN_INSTRUCTION, address, hex);
}

static Addr value_of(const IRConst *constant)
{
    return VG_WORDSIZE == 8 ? constant->Ico.U64 : constant->Ico.U32;
}

static enum block_ending ending_of(const struct translation *t)
{
    const IRExpr *target = t->in->next;
    Bool direct = target->tag == Iex_Const;
    if (t->in->jumpkind == Ijk_Ret)
        return ENDS_RETURN;
    if (t->in->jumpkind == Ijk_Call)
        return direct ? ENDS_CALL : ENDS_INDIRECT_CALL;
    if (t->in->jumpkind != Ijk_Boring)
        return ENDS_PLAIN;
    if (!direct)
        return ENDS_INDIRECT;
    Addr address = value_of(target->Iex.Const.con);
    /* Thumb addresses have their low bit set. */
    return (address | 1) == (t->following | 1) ? ENDS_PLAIN : ENDS_JUMP;
}

static void finish(struct translation *t)
{
    enum block_ending ending = ending_of(t);
    if (ending == ENDS_INDIRECT || ending == ENDS_INDIRECT_CALL)
        dataflow_wait(t->flow, OP_BRANCH, t->in->next);
    if (ending >= ENDS_CALL)
        append(t, plus(t, get_word(t, GUEST_SP), ending == ENDS_RETURN ? -GUEST_RETURN_POPS : 0));
    if (ending == ENDS_RETURN)
        append(t, get_word(t, GUEST_RESULT));
    commit(t, ending);
    if (t->in->jumpkind == Ijk_NoDecode)
        addStmtToIRSB(t->out, IRStmt_Dirty(unsafeIRDirty_0_N(
                                  0, "report_unknown_instruction",
                                  VG_(fnptr_to_fnentry)(report_unknown_instruction),
                                  mkIRExprVec_1(mkIRExpr_HWord(t->instruction)))));
}

static Bool goes_a_little_forwards(const struct translation *t, const IRConst *target)
{
    Addr start = t->flow->block.head.address, address = value_of(target);
    return address >= t->following && address / UNCHECKED_SPAN == start / UNCHECKED_SPAN;
}

static Bool needs_check(const struct translation *t)
{
    const IRSB *in = t->in;
    if (t->next > t->following - t->flow->block.head.address || in->next->tag != Iex_Const ||
        !goes_a_little_forwards(t, in->next->Iex.Const.con))
        return True;
    for (Int i = 0; i < in->stmts_used; i++)
        if (in->stmts[i]->tag == Ist_Exit && !goes_a_little_forwards(t, in->stmts[i]->Ist.Exit.dst))
            return True;
    return False;
}

IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                 IRType host_word)
{
    static struct dataflow flow;
    struct translation t = {.in = in, .out = deepCopyIRSBExceptStmts(in), .flow = &flow};
    for (UInt i = 0; i < extents->n_used; i++)
        moved_text_look_at(extents->base[i]);
    for (Int i = 0; i < in->stmts_used; i++) {
        IRStmt *statement = in->stmts[i];
        if (statement->tag == Ist_IMark && !t.finished)
            follow_instruction(&t, i);
        else if (t.cursor && !t.finished)
            follow(&t, i);
        if (statement->tag != Ist_AbiHint && statement->tag != Ist_NoOp)
            addStmtToIRSB(t.out, statement);
    }
    if (t.cursor && !t.finished)
        finish(&t);
    if (t.cursor && !needs_check(&t))
        t.out->stmts[t.check] = IRStmt_NoOp();
    return t.out;
}
