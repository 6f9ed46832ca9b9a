"""What the terminal, the report and the tables call each metric."""

METRIC_NAMES = {
    "auc": "AUC",
    "balanced_accuracy": "Balanced accuracy",
    "delta_sp": "ΔSP",
    "delta_eo": "ΔEO",
    "delta_sp_at_base_rate": "ΔSP at base rate",
    "delta_eo_at_base_rate": "ΔEO at base rate",
    "delta_precision": "Precision gap",
    "accuracy": "Accuracy",
    "f1": "F1",
    "positive_rate": "Positive rate",
    "cf": "CF",
    "consistency": "Consistency",
}
