eval "$(lupi completion)"
