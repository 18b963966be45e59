# bash completion for linefill. It builds on the bash-completion package.
#
# _linefill_table COMMAND:PLACE sets `kind` and `offers`, or fails. PLACE is an option that takes a
# value, `-` for the options themselves, or nothing for an operand. It is made from --help.

_linefill_offer() {
    case $kind in
    files) _filedir ;;
    folders) _filedir -d ;;
    esac
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$offers" -- "$cur")
}

# Prints where the program to run begins in COMP_WORDS, if that is not past the cursor.
_linefill_program_at() {
    local at kind offers
    for ((at = 2; at <= COMP_CWORD; at++)); do
        [[ ${COMP_WORDS[at]} == -* ]] || break
        if [[ ${COMP_WORDS[at]} == -- ]]; then
            ((at++))
            break
        fi
        _linefill_table "$1:${COMP_WORDS[at]}" && [[ ${COMP_WORDS[at + 1]-} != = ]] && ((at++))
        # bash splits words such as l2.size=1M.
        while [[ ${COMP_WORDS[at + 1]-} == [=:] ]]; do ((at += 2)); done
    done
    ((at <= COMP_CWORD)) && echo "$at"
}

_linefill() {
    local cur prev words cword split kind offers at command=
    _init_completion -s || return
    ((cword == 1)) || command=${words[1]}
    _linefill_table "$command:" || return

    if [[ $kind == command ]] && at=$(_linefill_program_at "$command"); then
        _command_offset "$at"
        return
    fi
    if [[ $split == true ]]; then
        _linefill_table "$command:$prev" || _linefill_table "$command:$prev=" || return
    elif [[ $prev != -?* ]] || ! _linefill_table "$command:$prev"; then
        [[ $cur != -* ]] || _linefill_table "$command:-"
    fi
    _linefill_offer
}

complete -F _linefill linefill
