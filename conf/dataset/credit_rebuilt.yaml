# Credit with edges built from its table, close to the published ones in number and homophily.
defaults: [credit, _self_]
name: credit_rebuilt
edges: null
similarity: 0.72
standardised:
  - MaxBillAmountOverLast6Months
  - MaxPaymentAmountOverLast6Months
  - MostRecentBillAmount
  - MostRecentPaymentAmount
  - TotalMonthsOverdue
