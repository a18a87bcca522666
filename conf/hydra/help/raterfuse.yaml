app_name: raterfuse run
header: Run one experiment or a sweep (-m). It reads, fuses, evaluates, and logs to MLflow.
footer: This is a Hydra application. --hydra-help lists the flags, and --cfg job prints every setting.
template: |
  ${hydra.help.header}
  Run the same command again to finish a sweep that was interrupted.

  == Examples ==
  raterfuse run -m experiment=demo
  raterfuse run -m data=green data.task=A,B fusion=em fusion.w_d=4,5,6 fusion.w_a=0,1,2
  raterfuse run -m data=files data.root=my_corpus fusion=consensus,em evaluation=lstm
  raterfuse run -m --config-dir mine fusion=my_method

  == Groups: choose with group=option ==
  $APP_CONFIG_GROUPS
  == Settings: change with group.name=value ==
  $CONFIG
  ${hydra.help.footer}
