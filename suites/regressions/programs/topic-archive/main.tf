resource "aws_sns_topic" "ledger" {
  name_prefix    = "ledger-"
  fifo_topic     = true
  archive_policy = jsonencode({ MessageRetentionPeriod = 30 })
}
