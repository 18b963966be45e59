#compdef linefill
#
# _linefill_table COMMAND sets `specs` for _arguments, or with no command to the list of commands.
# It is made from --help.

_linefill_names_or_files() {
    _alternative "names:name:($*)" 'files:file:_files'
}

_linefill_program() {
    _alternative 'commands:program:_command_names -e' 'files:file:_files -g "*(-*)"'
}

_linefill() {
    local -a specs
    if (( CURRENT > 2 )) && [[ $words[2] != help ]]; then
        local curcontext=${curcontext%:*:*}:linefill-$words[2]:
        _linefill_table $words[2]
        shift words
        (( CURRENT-- ))
        (( $#specs )) && _arguments -S : $specs
    elif [[ $PREFIX == -* ]]; then
        compadd -- --help --version
    else
        _linefill_table ''
        _describe command specs
    fi
}
