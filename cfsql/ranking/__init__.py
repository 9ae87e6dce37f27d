"""From the parts' votes to lists: models, blends, rules, reasons and predicted ratings."""
